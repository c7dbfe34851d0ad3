//@ assigns \nothing; exits status != 0;
void stop_unless_zero(int status);

//@ exits \false; // violated: postcondition
void stops(void) { stop_unless_zero(1); }

//@ exits \false;
void goes_on(void) { stop_unless_zero(0); }
